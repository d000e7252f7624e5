"""The stages of `Fusion`, from the votes to a decision."""
