def choose(mask, weights, rng):
    legal = [action for action, allowed in enumerate(mask) if allowed]
    return max(legal, key=lambda action: weights[action] * rng.random())
