"""Behaviour and models of the reinforcement learning and working memory task."""
