"""The demo: a scratch repository and a scripted agent."""
