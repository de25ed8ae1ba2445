"""The one walk over the wire form. It spells all that it finds through a `Language`."""
