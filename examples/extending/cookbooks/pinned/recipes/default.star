# Installs nginx and holds it. This recipe needs root and apt.
defaults("package", provider = "pinned", extra = {"apt": {"install_recommends": False}})

package("nginx-light")
