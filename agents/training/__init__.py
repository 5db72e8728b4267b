"""Training commands. Nothing else imports torch."""
