"""A number that also answers the next question about itself."""

from typing import Self


class AnnotatedFloat(float):
    """An ordinary float with extra attributes, which a subclass declares and passes by keyword."""

    def __new__(cls, value: float, **attributes: object) -> Self:
        number = super().__new__(cls, value)
        vars(number).update(attributes)
        return number
