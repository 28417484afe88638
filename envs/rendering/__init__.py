"""Pictures of games. These are the parts from which a game's `scene` builds its table: see docs/watching.md."""

from cardzoo.envs.kit.scene import Award, Board, Marker, Seat, Table, Tile, hand, row, stack, suit, trick

__all__ = ["Award", "Board", "Marker", "Seat", "Table", "Tile", "hand", "row", "stack", "suit", "trick"]
