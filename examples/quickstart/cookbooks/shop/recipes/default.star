include_recipe("web")

page = template(
    node["web"]["root"] + "/index.html",
    source = "index.html.j2",
    variables = {"dishes": [data_bag_item("menu", name) for name in data_bag("menu")]},
    mode = "0644",
)
notify(page, "execute[publish]", action = "run")

log("The site is at file://" + page.path)
