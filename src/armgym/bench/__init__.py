"""An emulated ReactorX-200 on a pseudo-terminal, for the vendor's driver to talk to.

Nothing else in armgym imports this package, so the stack cannot know the bench's settings.
"""
