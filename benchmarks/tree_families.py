"""Trees as arrays: each player is dealt a private type, and all moves after that are public."""

import numpy as np

from hannan.games import Tree


def dealt(parent, depth, types, payoffs):
    """The arguments of `Tree`, given the public moves' tree and `payoffs[first's type, second's type, public node]`."""
    size, deals = parent.size, np.arange(types * types)[:, None]
    parents = np.where(parent < 0, 0, 1 + deals * size + parent)
    players = np.broadcast_to(depth % 2, parents.shape)
    infosets = np.where(players, deals % types, deals // types) * size + np.arange(size)
    is_leaf = np.bincount(parent[1:], minlength=size) == 0
    return {
        "parent": np.append(-1, parents),
        "player": np.append(-1, players),
        "infoset": np.append(0, infosets),
        "probability": np.full(1 + parents.size, 1 / deals.size),
        "payoff": np.append(0.0, payoffs * is_leaf),
    }


def random_tree(random, types, moves):
    """Two to four actions a move, of which a fifth end the game. Payoffs are a random function of both types."""
    parent, depth, level = [-1], [0], [0]
    for move in range(1, moves + 1):
        above = np.repeat(level, random.integers(2, 5, len(level)))
        level = len(parent) + np.flatnonzero((random.random(above.size) < 0.8) | (np.arange(above.size) == 0))
        parent += above.tolist()
        depth += [move] * above.size
    strength = np.sign(np.subtract.outer(np.arange(types), np.arange(types)))[..., None]
    payoffs = strength * random.random(len(parent)) + random.normal(0, 0.3, (types, types, len(parent)))
    return Tree(**dealt(np.array(parent), np.array(depth), types, payoffs))


def liars_dice(faces, bids):
    """One die each, with the top face wild. Only the highest `bids` may be made, and then called a lie."""
    parent, depth, claims, bid = [-1], [0], [0], [2 * faces - bids - 1]
    node = 0
    while node < len(parent):
        if bid[node] is not None:
            raises = range(bid[node] + 1, 2 * faces)
            following = [*raises, None] if node else raises
            parent += [node] * len(following)
            depth += [depth[node] + 1] * len(following)
            claims += [max(bid[node], 0)] * len(following)
            bid += following
        node += 1
    quantity, face = np.divmod(claims, faces)
    dice = np.arange(faces)[:, None]
    shown = ((dice == face) | (dice == faces - 1)).astype(np.int8)
    is_true, first_claimed = shown[:, None] + shown > quantity, np.array(depth) % 2 == 0
    return dealt(np.array(parent), np.array(depth), faces, np.where(is_true == first_claimed, 1.0, -1.0))
