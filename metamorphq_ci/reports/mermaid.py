"""The Hamiltonian around a faulty term, as a Mermaid graph. Only numbers go into it."""

from metamorphq_ci.model.report import TermGraph

_MOST_TERMS = 24
_MOST_QUBITS_OF_A_TERM = 12
_FAULT = "stroke:#e5484d,stroke-width:4px"


def mermaid(graph: TermGraph) -> str:
    """A qubit is a circle with its own term inside, a pair an edge, a wider term a hub."""
    faulty = tuple(sorted(graph.faulty))
    terms = [(tuple(sorted(qubits)), f"{value:.4g}") for qubits, value in graph.terms if qubits]
    if faulty and all(qubits != faulty for qubits, _ in terms):
        terms.append((faulty, "not in H"))
    terms.sort(key=lambda term: (term[0] != faulty, set(term[0]).isdisjoint(faulty)))

    nodes: dict[int, str] = {}
    hubs: list[str] = []
    edges: list[str] = []
    styles: list[str] = []
    for number, (qubits, weight) in enumerate(terms[:_MOST_TERMS]):
        # Colour alone would not reach every reader.
        label = f"{weight} ✗" if qubits == faulty else weight
        for qubit in qubits[:_MOST_QUBITS_OF_A_TERM]:
            nodes.setdefault(qubit, f"q{qubit}")
        first = len(edges)
        if len(qubits) == 1:
            nodes[qubits[0]] += f"<br>{label}"
        elif len(qubits) == 2:
            edges.append(f'q{qubits[0]} ---|"{label}"| q{qubits[1]}')
        else:
            hubs.append(f't{number}["{label}<br>{len(qubits)} qubits"]')
            edges += [f"t{number} --- q{qubit}" for qubit in qubits[:_MOST_QUBITS_OF_A_TERM]]
        if qubits == faulty:
            styles += [f"linkStyle {edge} {_FAULT}" for edge in range(first, len(edges))]
            if len(qubits) == 1:
                styles.append(f"style q{qubits[0]} {_FAULT}")
    circles = [f'q{qubit}(("{label}"))' for qubit, label in sorted(nodes.items())]
    return "\n  ".join(["graph LR", *circles, *hubs, *edges, *styles])
