"""LZ78, LZW and Active LeZi with a count stored for every run."""

from collections import Counter


def count_runs(method, cases, alphabet):
    phrases = {(symbol,) for symbol in alphabet} if method == "LZW" else set()
    counts, window = Counter(), 1
    for case in cases:
        phrase = ()
        for stop, symbol in enumerate(case, 1):
            phrase += (symbol,)
            window = max(window, len(phrase))
            if method == "ActiveLeZi":
                counts.update(
                    tuple(case[start:stop]) for start in range(max(0, stop - window), stop)
                )
            else:
                counts[phrase] += 1
            if phrase not in phrases:
                phrases.add(phrase)
                phrase = (symbol,) if method == "LZW" else ()
                counts.update([phrase] if phrase else [])
    return counts


def blend_contexts(counts, history, alphabet):
    probabilities, remainder = dict.fromkeys(alphabet, 0.0), 1.0
    for start in range(len(history) + 1):
        context = tuple(history[start:])
        successors = {symbol: counts[(*context, symbol)] for symbol in alphabet}
        if followed := sum(successors.values()):
            total = max(counts[context], followed)
            for symbol, count in successors.items():
                probabilities[symbol] += remainder * count / total
            remainder *= 1 - followed / total
    return list(probabilities.values())
