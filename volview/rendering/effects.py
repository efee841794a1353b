def with_effects(raw, scene):
    return raw
