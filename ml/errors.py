"""The one kind of error whose message is meant for the person using the product."""


class InputError(Exception):
    """Something a person can put right. The message names the cause and the way out."""
