# Run these with "simmer test". They compile for a made-up node, and change nothing.

def test_greets_the_node():
    plan = compile(node = "web1", attributes = {"hello": {"folder": "/srv"}})
    greeting = plan.resource("template[/srv/greeting.txt]")
    assert.contains(greeting.content, "from web1")
    assert.notifies(greeting, "run", "execute[show the greeting]")
