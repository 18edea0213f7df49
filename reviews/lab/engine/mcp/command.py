"""Each `mcp-` command in the sandbox is this file. It has Rocky's client do the work."""

import json
import os
import socket
import sys

if __name__ == "__main__":
    asked = json.dumps([sys.argv[0].rpartition("/")[2], *sys.argv[1:]]).encode()
    # The least of HTTP, since its library takes longer to import than a call does to make.
    head = f"POST http://helper.invalid/ HTTP/1.0\r\nContent-Length: {len(asked)}\r\n\r\n"
    port = int(os.environ["http_proxy"].rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as proxy:
        proxy.sendall(head.encode() + asked)
        answer = proxy.makefile("rb").read()
    code, text = json.loads(answer.partition(b"\r\n\r\n")[2])
    if text:
        print(text)
    sys.exit(code)
