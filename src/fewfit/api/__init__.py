"""The functions that users call. Each joins the layers below it for one job."""
