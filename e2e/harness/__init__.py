"""A throw-away Kubernetes control plane on loopback."""

from .api import CSRS, Api, ApiError, Json, User
from .control_plane import ControlPlane
from .pki import KeyPair
from .process import Server, wait_until

__all__ = ["CSRS", "Api", "ApiError", "ControlPlane", "Json", "KeyPair", "Server", "User", "wait_until"]
