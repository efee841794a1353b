"""The viewer in a notebook and in a browser. The voxels stay here, and only pictures go out.

A `Viewer` holds the document, and has a `Page` for each place in which it is shown. A page takes `messages` and sends
`packets`, which `notebook.py` carries over the kernel's channel and `server.py` over a socket. The scripts in
`static/` only show what they are sent, and forward events.
"""
