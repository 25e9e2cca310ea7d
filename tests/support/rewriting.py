"""The only ways in which today's runtime differs from that of 0.2.0. None of them can change what it does."""

import ast

# An entry renames that identifier in every module, so it suits only a name that has one meaning throughout.
RENAMED = {
    "Misfit": "ShapeError",
    "is_litter": "is_junk_file",
    "misfit": "shape_error",
    "_OURS": "_NOT_TOOL_ARGUMENTS",
    "_GIVEN": "_SCORE_ARGUMENTS",
    "_KEPT": "_SCHEMA_KEYWORDS",
    "_ITEMS": "_ITEM_CHECKS",
    "_LARGEST": "_NUMBER_LIMIT",
    "_NAMES": "_TYPE_NAMES",
    "_located": "_locate",
    "home": "store_root",
    "homes": "candidate_roots",
    "_folded": "_lowercased",
    "_db": "_check_db",
    "_by_meaning": "_compare_with_tolerance",
    "_communicated": "_check_communicate",
    "_called": "_check_action",
    "_asserted": "_check_env_assertion",
    "_judged": "_check_nl_assertion",
    "touched": "changed_keys",
    "named": "compare_args",
    "matters": "is_real_difference",
    "_enter": "_add_transaction",
    "_check_held": "_check_order_has_items",
    "_swap": "_price_swap",
    "_order": "_order_with_status",
    "_settle": "_charge",
    "_on_sale": "_bookable_leg",
    "_alike": "_hashes_equal",
    "_after": "_apply_draft",
    "held": "funds",
    "_remembered": "_cache",
    "_checked": "_read_checked",
    "_scored": "_score_lines",
    "_whole_split": "_ids_of_complete_split",
    "_is_call": "_is_phone_call",
    "_stems": "_library_names",
    "_with_times": "_with_dumped_times",
    "near": "suggestions",
    "least": "threshold",
}


def rewritten(source):
    """A module of 0.2.0's runtime with today's names, and with each `a, b = x, y` as two statements."""
    tree = ast.parse(source)
    assert _names_in(tree).isdisjoint(RENAMED.values()), "a new name must not capture one that was in use"
    return ast.unparse(_Rewriter().visit(tree)).encode()


def _names_in(tree):
    return {getattr(node, field) for node in ast.walk(tree) for field in _name_fields(node)}


def _name_fields(node):
    return [field for field in ("id", "attr", "name", "arg") if isinstance(getattr(node, field, None), str)]


class _Rewriter(ast.NodeTransformer):
    def generic_visit(self, node):
        for field in _name_fields(node):
            setattr(node, field, RENAMED.get(getattr(node, field), getattr(node, field)))
        return super().generic_visit(node)

    def visit_Assign(self, node):
        self.generic_visit(node)
        if not can_be_split(node):
            return node
        pairs = zip(node.targets[0].elts, node.value.elts, strict=True)
        return [ast.copy_location(ast.Assign([target], value), node) for target, value in pairs]


def can_be_split(node):
    """Whether it is `a, b = x, y`, and no value reads a name that an earlier target sets."""
    if len(node.targets) > 1 or not all(isinstance(side, ast.Tuple) for side in (node.targets[0], node.value)):
        return False
    targets, values = node.targets[0].elts, node.value.elts
    if any(isinstance(each, ast.Starred) for each in (*targets, *values)):
        return False
    for position, target in enumerate(targets):
        read_later = {ast.unparse(part) for value in values[position + 1 :] for part in ast.walk(value)}
        if not {ast.unparse(part) for part in getattr(target, "elts", [target])}.isdisjoint(read_later):
            return False
    return True
