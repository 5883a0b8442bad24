package devserver

import (
	"errors"
	"io/fs"
	"net/http"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/headers"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
)

// stayHome has the browser refuse whatever the UI would load from, or send to, another origin.
const stayHome = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"

// UI returns Temporal's web UI for this server. Serve it through [loopback.Serve], which guards it.
//
// It is put together from its routes, since its own server would listen on a port that nothing guards.
func (s *Server) UI() (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		TemporalGRPCAddress: s.Address, EnableUI: true, DefaultNamespace: Namespace, DisableNewsFetch: true,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err == nil {
		assets, err = fs.Sub(assets, "local")
	}
	if err != nil {
		return nil, err
	}

	router := echo.New()
	router.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			// The routes set policies of their own. A browser enforces all that it gets.
			c.Response().Before(func() { c.Response().Header().Add("Content-Security-Policy", stayHome) })
			return next(c)
		}
	})
	// Current details and summaries are Markdown, which the UI shows through this route.
	route.SetRenderRoute(router, "/")
	return router, errors.Join(
		route.SetAPIRoutes(router, settings, []api.Middleware{headers.WithForwardHeaders([]string{"Caller-Type"})}),
		route.SetUIRoutes(router, "", assets, settings),
	)
}
