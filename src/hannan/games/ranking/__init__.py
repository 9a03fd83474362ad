"""Ranking agents from their battles: maximal lotteries, ratings, intervals and cycles."""
