# Lets other nodes' searches read this node's attributes, as a Chef server does.
# Put it last in the run list. Every node can then read all of them, so export fewer if you can.

export("attributes", dict(node))
