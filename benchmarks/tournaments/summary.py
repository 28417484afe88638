"""From the outcomes of the games to the results."""

from collections import defaultdict
from typing import NamedTuple

import msgspec

from cardzoo.agents.external.answers import Cause
from cardzoo.benchmarks import statistics
from cardzoo.benchmarks.tournaments.outcomes import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Forfeits, GameResults, Pair, Results, Standing
from cardzoo.benchmarks.tournaments.schedule import Matchup
from cardzoo.benchmarks.tournaments.settings import AgentSettings, GameSettings, Settings


class Part(NamedTuple):
    """One entrant's part in a matchup."""

    matchup: Matchup
    outcomes: Outcomes
    entrant: int


def summarise(settings: Settings, versions: dict[str, str], played: Played) -> Results:
    """Each game counts the deals that all its matchups have played."""
    games, done = [], deals_played(played)
    for game in settings.games:
        matchups = [matchup for matchup in played if matchup.game == game.id]
        if deals := min(settings.deals, *(done[matchup] for matchup in matchups)):
            outcomes = {matchup: Outcomes.joined(played[matchup], deals) for matchup in matchups}
            games.append(_game_results(settings, game, deals, outcomes))
    complete = [game.deals for game in games] == [settings.deals] * len(settings.games)
    return Results(games, settings.seed, complete, msgspec.to_builtins(settings), versions, settings.command())


def _game_results(settings: Settings, game: GameSettings, deals: int, played: dict[Matchup, Outcomes]) -> GameResults:
    shares = {(each.entrants[0], each.entrants[1]): outcomes.shares[..., 0] for each, outcomes in played.items()}
    ratings = statistics.ratings(settings.names, shares)
    parts = defaultdict(list)
    for matchup, outcomes in played.items():
        for entrant, name in enumerate(matchup.entrants):
            parts[name].append(Part(matchup, outcomes, entrant))
    standings = [_standing(agent, ratings[agent.name], parts[agent.name]) for agent in settings.agents]
    standings.sort(key=lambda standing: -standing.elo)
    pairs = [_pair(matchup, outcomes) for matchup, outcomes in played.items()]
    forfeits = [lost for name in settings.names for cause in Cause if (lost := _forfeits(name, cause, parts[name]))]
    return GameResults(game.game, game.id, game.options, deals, standings, pairs, forfeits)


def _standing(agent: AgentSettings, rating: statistics.Estimate, parts: list[Part]) -> Standing:
    moves = sum(part.outcomes.moves[part.entrant] for part in parts)
    return Standing(
        agent=agent.name,
        elo=rating.value,
        elo_low=rating.low,
        elo_high=rating.high,
        score=sum(part.outcomes.scores()[part.entrant] for part in parts) / len(parts),
        games=sum(part.outcomes.games for part in parts),
        forfeits=sum(part.outcomes.forfeits(part.entrant) for part in parts),
        seconds_per_move=sum(part.outcomes.seconds[part.entrant] for part in parts) / moves if moves else None,
        version=agent.version,
    )


def _forfeits(name: str, cause: Cause, parts: list[Part]) -> Forfeits | None:
    found = [
        (failure, part.matchup)
        for part in parts
        for failure in part.outcomes.failures
        if (failure.entrant, failure.cause) == (part.entrant, cause)
    ]
    if not found:
        return None
    first, matchup = min(found, key=lambda each: each[0].games[0][0])
    opponent = ", ".join(other for other in matchup.entrants if other != name)
    count = sum(len(failure.games) for failure, _ in found)
    return Forfeits(name, cause.value, count, opponent, first.games[0][0], first.detail)


def _pair(matchup: Matchup, outcomes: Outcomes) -> Pair:
    shares = outcomes.shares[..., 0]
    score, margin = statistics.pair_score(shares), statistics.mean_margin(outcomes.margins[..., 0])
    return Pair(
        a=matchup.entrants[0],
        b=matchup.entrants[1],
        score=score.value,
        low=score.low,
        high=score.high,
        games=outcomes.games,
        truncated=int(outcomes.truncated.sum()),
        forfeits_a=outcomes.forfeits(0),
        forfeits_b=outcomes.forfeits(1),
        margin=margin.value,
        margin_low=margin.low,
        margin_high=margin.high,
        variance_removed=statistics.variance_removed(shares),
    )
