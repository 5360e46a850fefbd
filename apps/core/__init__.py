"""What every app shares: the base command, errors, downloads, encryption and the audit trail."""
