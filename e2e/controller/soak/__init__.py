"""Two replicas under load, and one seeded fault after another. It sees only what a user sees."""

from .run import Outcome, soak

__all__ = ["Outcome", "soak"]
