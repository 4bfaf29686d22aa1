"""Text of a realistic length, which compresses about as well as English."""

from random import Random

WORDS = """
the the the the of of and and to to a a in in is that for with on as at by but not their have has
will this if or from be are than more should while although because before after against recent
home away side form defence attack midfield injuries squad rotation travel fixture pressing draw
goals chances expected record season table unbeaten narrow edge favourite underdog keeper striker
suspended rested derby crowd pitch tempo counter possession conceded scored clean sheets likely
market resolves official source announcement deadline according credible reporting consensus price
otherwise election nominee committee meeting rate decision published final result postponed value
cancelled considered purposes primary resolution however including qualify statement volume risk
probability estimate evidence suggests uncertain slightly strongly historical base polls margin
position exposure liquidity undervalued overpriced hedge portfolio cash confidence outcome weeks
"""
SENTENCES, HALF_A_SENTENCE = 12_000, 50


class Prose:
    def __init__(self, dice: Random) -> None:
        self.dice, words = dice, WORDS.split()
        self.corpus = " ".join(
            " ".join(dice.choices(words, k=dice.randint(7, 22))).capitalize() + "."
            for _ in range(SENTENCES)
        )

    def about(self, characters: int) -> str:
        """Whole sentences, of that length on average."""
        length = round(characters * self.dice.uniform(0.4, 1.6))
        start = self.corpus.index(". ", self.dice.randrange(len(self.corpus) - length - 1000)) + 2
        end = self.corpus.index(".", start + max(0, length - HALF_A_SENTENCE))
        return self.corpus[start : end + 1]

    def name(self) -> str:
        syllables = (
            self.dice.choice("bcdfghklmnprstvw") + self.dice.choice("aeiou") for _ in range(3)
        )
        return "".join(syllables).capitalize()
