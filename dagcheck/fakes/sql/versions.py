"""What differs between Airflow's versions in the libraries that come with them."""

from dagcheck.model.versions import ByVersion

HAS_SQLALCHEMY_1 = ByVersion({"1.10": True, "3.2": False})
