"""The reinforcement learning and working memory task of Yoo, Keglovits & Collins (2023)."""
