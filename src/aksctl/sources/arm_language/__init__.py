"""The expression language of ARM templates, evaluated as far as the values at hand allow."""

from aksctl.sources.arm_language.deferral import lifted
from aksctl.sources.arm_language.errors import ExpressionError
from aksctl.sources.arm_language.evaluator import Scope, evaluate
from aksctl.sources.arm_language.time_format import formatted_time

__all__ = ["ExpressionError", "Scope", "evaluate", "formatted_time", "lifted"]
