"""Rough sets: approximations, reducts, decision rules, and a classifier built from them."""
