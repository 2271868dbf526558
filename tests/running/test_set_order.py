from itertools import permutations

from exactstab.running.likeness import alike


def test_the_order_of_a_set_counts_only_where_every_process_agrees_on_it():
    pairs = list(permutations(map(str, range(40)), 2))
    assert any(list({a, b}) != list({b, a}) for a, b in pairs)
    assert all(alike({a, b}, {b, a}) for a, b in pairs)
    assert not alike(set(iter([0, 8])), set(iter([8, 0])))
    assert not alike({"a", 0.0}, {"a", -0.0})
