from commonest_word import MRCommonestWord

from labjobs import TEXT, LineByLine
from workflows import task_for


class CommonestWord(LineByLine):
    """Which word occurs most?"""

    source = TEXT
    mrjob = MRCommonestWord


task_for(CommonestWord)
