package ibm

import (
	"fmt"
	"net/http"
)

// apiError is a refusal by the containers API. Codes beginning with "S" are the simulator's own:
// they stand for refusals that IBM documents without publishing a code.
type apiError struct {
	Status      int    `json:"-"`
	IncidentID  string `json:"incidentID,omitempty"`
	Code        string `json:"code"`
	Description string `json:"description"`
	Type        string `json:"type,omitempty"`
	RecoveryCLI string `json:"recoveryCLI,omitempty"`
}

func (e *apiError) Error() string { return e.Code + ": " + e.Description }

func refuse(status int, code, kind, format string, args ...any) *apiError {
	return &apiError{Status: status, Code: code, Type: kind, Description: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "S0400", "BadRequest", format, args...)
}

func notFound(what, name string) error {
	return refuse(http.StatusNotFound, "S0404", "General", "The specified %s '%s' could not be found.", what, name)
}

func clusterNotFound() *apiError {
	e := refuse(http.StatusNotFound, "G0004", "General",
		"The specified cluster could not be found. If applicable, make sure that you target the correct account and resource group.")
	e.RecoveryCLI = "To list the clusters you have access to, run 'ibmcloud ks cluster ls'."
	return e
}

func clusterNameTaken() error {
	return refuse(http.StatusConflict, "E0007", "Provisioning", "A cluster with the same name already exists. Choose another name.")
}

func poolNameTaken() error {
	return refuse(http.StatusConflict, "E0d39", "Provisioning", "A worker pool with the same name already exists. Choose another name.")
}

func belowMinimum(minimum int) error {
	return refuse(http.StatusBadRequest, "E1437", "BadRequest",
		"The action cannot be completed because it would reduce the worker pool's size below the cluster's minimum requirement of %d workers.", minimum)
}

// unknownSubnet comes from another IBM service, and has neither a type nor an incident id.
func unknownSubnet(id string) error {
	return refuse(http.StatusBadRequest, "P4102", "", "The subnet '%s' cannot be found.", id)
}

func missingCOS() error {
	return refuse(http.StatusBadRequest, "E7278", "BadRequest", "An OpenShift cluster on VPC needs the CRN of a Cloud Object Storage instance.")
}

func busy(format string, args ...any) *apiError {
	return refuse(http.StatusConflict, "S0409", "Conflict", format, args...)
}

func internalError() *apiError {
	return refuse(http.StatusInternalServerError, "G0002", "General", "An internal error occurred while processing your request.")
}

func pullSecretWarning() apiError {
	return *refuse(0, "E49df", "Provisioning",
		"Your cluster cannot pull images from the IBM Cloud Container Registry 'icr.io' domains because an IAM access policy could not be created.")
}

// iamError is a refusal by the token service.
type iamError struct {
	Code    string `json:"errorCode"`
	Message string `json:"errorMessage"`
}

// platformError is a refusal by tagging, search or VPC.
type platformError struct {
	Trace  string              `json:"trace"`
	Errors []platformErrorItem `json:"errors"`
}

type platformErrorItem struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func unauthorized(description string) *apiError {
	return refuse(http.StatusUnauthorized, "S0401", "Authentication", "%s", description)
}

func unknownAPIKey() *apiError {
	return refuse(http.StatusBadRequest, "BXNIM0415E", "", "Provided API key could not be found.")
}
