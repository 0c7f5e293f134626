"""A sentence goes in, and its phrases, clauses and roles come out."""

UNIT = "sentences"  # what its scores count
COLUMNS = {"words", "phrases"}  # what its labelled rows must have
# A list of models shows the first of these pairs that a model has.
HEADLINES = [("role_f1", "phrase_f1")]
MEANINGS = {
    "accuracy": "The whole parse is right (of a single subnet: its own level, on gold input)",
    "role_f1": "Links from a verb to its agent or patient, right if the head is in the gold span",
    "phrase_f1": "Phrase spans",
    "clause_f1": "Each phrase's clause",
    "all_roles_f1": "All roles, with exactly the gold head",
    "attachment_f1": "What each phrase modifies",
    "interclause_f1": "Each dependent clause's relation, parent and antecedent",
    **{
        f"kept_{name}_f1": f"Agreement with the starting model on {links}, in made-up text"
        for name, links in {
            "phrase": "phrase spans",
            "clause": "each phrase's clause",
            "all_roles": "roles",
            "attachment": "what each phrase modifies",
            "interclause": "the links between clauses",
        }.items()
    },
    "*": "The whole parse is right, among sentences with this construction",
}
