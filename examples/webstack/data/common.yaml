base::timezone: Etc/UTC
shop::server_name: shop.example.com
# The key is a placeholder that nobody holds. Put your team's in its place.
shop::deploy_keys:
  ci: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f
