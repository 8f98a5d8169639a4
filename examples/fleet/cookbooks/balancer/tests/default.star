def backends(nodes = None):
    plan = compile(facts = {"port": 80}, nodes = nodes)
    return json.decode([r for r in plan.resources if r.type == "template"][0].content)["backends"]

def test_lists_the_saved_web_nodes():
    assert.eq(backends(), ["127.0.0.1:8701", "127.0.0.1:8702"])

def test_leaves_out_a_node_that_has_exported_nothing():
    assert.eq(backends({"new": {"roles": ["web"]}}), [])
