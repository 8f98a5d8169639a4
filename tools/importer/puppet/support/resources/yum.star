resource_type(
    "puppet_yum_repository",
    doc = "Keeps some settings of a repository in whichever file has it, as Puppet's yumrepo does. New code is better off with `yum_repository`.",
    props = {"settings": prop("dict", default = {}, doc = "The settings, by dnf's names. `None` removes one, and others stay.")},
    actions = {"create": "Sets them.", "delete": "Removes the repository."},
    manages = lambda r: {"key": {"/etc/yum.repos.d/%s.repo" % r.name: r.name}},
)
