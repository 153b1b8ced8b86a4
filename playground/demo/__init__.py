"""The page behind `im-bridge demo`: the real bridge, seen through the stand-ins."""
