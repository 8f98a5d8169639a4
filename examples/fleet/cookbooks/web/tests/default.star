def test_exports_its_address():
    assert.eq(compile(facts = {"port": 8080}).exports, {"backend": "127.0.0.1:8080"})

def test_restarts_one_at_a_time():
    plan = compile(facts = {"port": 8080})
    assert.notifies([r for r in plan.resources if r.type == "file"][0], "restart", "service[web]")
    assert.eq(plan.throttles["web"]["max"], 1)
