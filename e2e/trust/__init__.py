"""Publishing trust beside other controllers, careless tenants and upgrades."""
