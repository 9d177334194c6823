"""What a pack may say, and the parts that every form of contract is compiled from."""
