"""A simulated head in a room. It stands where the devices stand, and gives the stages only samples and pixels."""
