"""Runs a command in a new network that has only loopback. Usage: python loopback_only.py COMMAND...

Ray and vLLM listen on every interface and reach outside, whatever their settings say.
"""

import fcntl
import os
import socket
import struct
import sys

SET_FLAGS, UP_AND_RUNNING = 0x8914, 0x41

if sys.argv[1] == "--inside":
    fcntl.ioctl(socket.socket(), SET_FLAGS, struct.pack("16sH14x", b"lo", UP_AND_RUNNING))
    os.execvp(sys.argv[2], sys.argv[2:])
as_user = ["--map-root-user"] if os.geteuid() else []
os.execvp(
    "unshare",
    ["unshare", *as_user, "--net", "--mount", sys.executable, __file__, "--inside", *sys.argv[1:]],
)
