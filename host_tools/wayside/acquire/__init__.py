"""Paying only for the reads that matter. docs/reads.md is the guide.

Where we depart from Allen and Hellerstein's printed paper:

- g0 and g1 take a minimum, not a maximum, and the disjunction is Q0 Q1 - (Q0 - g0)(Q1 - g1).
- In "z of m", g0 and g1 are joined disjunctively, each with its own goal. The residual is an
  elementary symmetric polynomial, computed in m² steps.
- With even m, a majority needs m/2 + 1 for one output and m/2 for the other.
- AG's bound is ln Q + 1, where section 4 prints ln(Q + 1).
- Coefficients may be negative, and attributes may have any number of values.
- The paper only cites ADG (Deshpande, Hellerstein and Kletenik). Here each attribute starts at
  its cost. ADG reads the one of least price for its expected gain, and lowers every price by that
  ratio times its own gain.
- With more than two classes, a class is certain when it must beat each other class.
"""
