"""The same description, world and servo law in MuJoCo."""
