from cardzoo.agents.training.export import export_policy

__all__ = ["export_policy"]
