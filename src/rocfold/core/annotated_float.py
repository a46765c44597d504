"""A number that also answers the next question about itself."""

from typing import Any, Self


class AnnotatedFloat(float):
    """An ordinary float with the attributes that a subclass declares."""

    def __new__(cls, value: float, **attributes: Any) -> Self:
        figure = super().__new__(cls, value)
        vars(figure).update(attributes)
        return figure
