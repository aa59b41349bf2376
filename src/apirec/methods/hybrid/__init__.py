"""The default method: search over the APIs' own text, and a ranker that learns from the apps."""

from apirec.methods.hybrid.method import Hybrid

__all__ = ["Hybrid"]
