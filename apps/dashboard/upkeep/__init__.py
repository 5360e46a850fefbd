"""Backup, restore, verification and tidying."""
