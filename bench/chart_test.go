package bench

import (
	"fmt"
	"html"
	"slices"
	"strings"
)

// chart draws, as SVG, each figure that has a peer and a target as a share of the peer's.
func chart(figures []figure) string {
	figures = slices.DeleteFunc(slices.Clone(figures), func(f figure) bool { return f.peer == 0 || f.target == 0 })
	const left, span, right, top, pitch = 380.0, 300.0, 230.0, 52, 24
	longest := 1.0
	for _, f := range figures {
		longest = max(longest, f.ours/f.peer, f.target/f.peer)
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" font-family="sans-serif" font-size="12">
<rect width="100%%" height="100%%" fill="white"/>
<text x="12" y="20" font-size="14" font-weight="bold">Slipway as a share of OpenTofu: shorter is better</text>
<text x="12" y="38">Grey is the peer and the black mark is the target. Blue meets it and orange misses it.</text>
`, left+span+right, top+pitch*len(figures)+8)
	for i, f := range figures {
		y, scale := top+i*pitch, span/longest/f.peer
		colour, words := "#1f6fb2", fmt.Sprintf("%s against %s %s", number(f.ours), number(f.peer), f.unit)
		if f.ours > f.target {
			colour = "#d9730d"
		}
		if f.derived {
			words += " (derived)"
		}
		bar := func(x, width float64, colour string) {
			fmt.Fprintf(&svg, `<rect x="%.1f" y="%d" width="%.1f" height="16" fill="%s"/>`, x, y, width, colour)
		}
		bar(left, f.peer*scale, "#dddddd")
		bar(left, f.ours*scale, colour)
		bar(left+f.target*scale-1, 2, "black")
		fmt.Fprintf(&svg, `<text x="%.0f" y="%d" text-anchor="end">%s</text><text x="%.0f" y="%[2]d">%[5]s</text>`+"\n",
			left-8, y+12, html.EscapeString(f.work), left+span+8, html.EscapeString(words))
	}
	return svg.String() + "</svg>\n"
}
