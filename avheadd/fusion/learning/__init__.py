"""What the MFI is made of: its two learners, and the store that keeps what they have learnt."""
