"""Chains of people who take, or ignore, a planner's advice."""
